summary: Rock a weak car up a hill, and stop it on the crest
env:
  ode: {x: v, v: 1.5*u - 2.5*cos(3*x)}
  signals:
    - {name: x, noise_std: 0.003, start: {mean: -0.52, std: 0.03}}
    - {name: v, noise_std: 0.01, start: {mean: 0, std: 0.02}}
  actions: [{name: u, lower: -1, upper: 1}]
  time_step: 0.2
horizon: 35
cost: [{of: [x], target: [0.52], width: 0.4}]
success: {of: [x], target: [0.52], within: 0.05, seconds: 1}
