summary: Roll a ball to a place on a beam that a torque tilts
env:
  ode: {x: v, v: 0.714*(x*w^2 - 9.81*sin(a)), a: w, w: (u - 2*0.1*x*v*w - 0.1*9.81*x*cos(a))/(0.05 + 0.1*x^2) - 2*w}
  signals:
    - {name: x, noise_std: 0.002, start: {mean: 0, std: 0.03}}
    - {name: v, noise_std: 0.01, start: {mean: 0, std: 0.03}}
    - {name: a, angle: true, noise_std: 0.002, start: {mean: 0, std: 0.02}}
    - {name: w, noise_std: 0.01, start: {mean: 0, std: 0.02}}
  actions: [{name: u, lower: -1, upper: 1}]
  time_step: 0.1
horizon: 25
cost: [{of: [x], target: [0.3], width: 0.2}]
success: {of: [x], target: [0.3], within: 0.03, seconds: 0.5}
