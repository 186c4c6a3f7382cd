summary: A pendulum with dry friction and drag
env:
  ode: {theta: w, w: 3*u - 14.7*sin(theta) - 1.5*tanh(w/0.1) - 0.05*w*abs(w)}
  signals:
    - {name: theta, angle: true, noise_std: 0.01, start: {mean: 0, std: 0.1}}
    - {name: w, noise_std: 0.05, start: {mean: 0, std: 0.1}}
  actions: [{name: u, lower: -3, upper: 3}]
  time_step: 0.1
horizon: 40
cost: [{of: &t [sin(theta), -cos(theta)], target: [0, 1], width: 0.5}]
success: {of: *t, target: [0, 1], within: 0.12, seconds: 1}
