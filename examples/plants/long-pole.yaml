summary: A cart-pole with a long, light pole
env: {name: cartpole, parameters: {pole_length: 0.9, pole_mass: 0.3}}
horizon: 40
cost:
  - kind: saturating
    of: &tip [x + 0.9*sin(theta), -0.9*cos(theta)]
    target: &top [0, 0.9]
    width: 0.45
success: {of: *tip, target: *top, within: 0.108, seconds: 1, rate: 0.9}
trials: 10
