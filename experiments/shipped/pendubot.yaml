summary: Swing up two rods in a chain, with a motor on the inner one alone
env: {name: pendubot}
horizon: 60
cost:
  - kind: saturating
    of: &tip [0.5*sin(theta1) + 0.5*sin(theta2), 0.5*cos(theta1) + 0.5*cos(theta2)]
    target: &top [0, 1]
    width: 0.25
success: {of: *tip, target: *top, within: 0.12, seconds: 1, rate: 0.9}
search: {starts: 12}
trials: 30
