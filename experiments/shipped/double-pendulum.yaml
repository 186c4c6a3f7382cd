summary: Swing up two rods in a chain, with a weak motor on each
env: {name: double-pendulum}
horizon: 30
cost:
  - kind: saturating
    of: &tip [0.5*sin(theta1) + 0.5*sin(theta2), 0.5*cos(theta1) + 0.5*cos(theta2)]
    target: &top [0, 1]
    width: 0.5
success: {of: *tip, target: *top, within: 0.12, seconds: 1, rate: 0.9}
trials: 15
