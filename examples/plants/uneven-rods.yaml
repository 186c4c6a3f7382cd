summary: A double pendulum whose rods differ
env: {name: double-pendulum, parameters: {mass1: 0.8, mass2: 0.3, length1: 0.4, length2: 0.6}}
horizon: 30
cost:
  - kind: saturating
    of: &tip [0.4*sin(theta1) + 0.6*sin(theta2), 0.4*cos(theta1) + 0.6*cos(theta2)]
    target: &top [0, 1]
    width: 0.5
success: {of: *tip, target: *top, within: 0.12, seconds: 1, rate: 0.9}
trials: 15
