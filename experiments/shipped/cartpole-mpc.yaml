summary: The cart-pole under a planner, whose model learns as it acts
env: {name: cartpole}
horizon: 30
planning_horizon: 20
cost:
  - kind: saturating
    of: &tip [x + 0.5*sin(theta), -0.5*cos(theta)]
    target: &top [0, 0.5]
    width: 0.25
success: {of: *tip, target: *top, within: 0.08, seconds: 1, anytime: true}
policy: {kind: mpc}
trials: 10
