summary: The double pendulum under a planner, whose model learns as it acts
env: {name: double-pendulum}
horizon: 30
planning_horizon: 20
cost:
  - kind: saturating
    of: &tip [0.5*sin(theta1) + 0.5*sin(theta2), 0.5*cos(theta1) + 0.5*cos(theta2)]
    target: &top [0, 1]
    width: 0.5
success: {of: *tip, target: *top, within: 0.22, seconds: 1, anytime: true}
policy: {kind: mpc}
trials: 10
