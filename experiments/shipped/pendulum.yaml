summary: Swing a pendulum up with a weak motor, and balance it
env: {name: pendulum}
horizon: 40
cost:
  - kind: saturating
    of: &tip [sin(theta), -cos(theta)]
    target: &top [0, 1]
    width: 0.5
success: {of: *tip, target: *top, within: 0.12, seconds: 1, rate: 0.9}
trials: 10
