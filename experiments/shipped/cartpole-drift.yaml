summary: The cart-pole, whose pole gets heavier after it has been learned
env:
  name: cartpole
  change: {trial: 7, parameters: {pole_mass: 0.8}}
horizon: 40
cost:
  - kind: saturating
    of: &tip [x + 0.5*sin(theta), -0.5*cos(theta)]
    target: &top [0, 0.5]
    width: 0.25
success: {of: *tip, target: *top, within: 0.06, seconds: 1, rate: 0.9}
model: {kind: recursive, forgetting: true}
policy: {kind: rbf, basis: 20}
trials: 9
stop: never
