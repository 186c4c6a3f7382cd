summary: Swing up two rods in a chain from a cart, and balance them
env: {name: cart-double-pendulum}
horizon: 100
planning_horizon: 60
cost:
  - kind: saturating
    of: [x - sin(theta1) - sin(theta2), cos(theta1) + cos(theta2)]  # the benchmark takes the rods to be 1 m long
    target: [0, 2]
    width: 0.5
success:
  of: [x - 0.6*sin(theta1) - 0.6*sin(theta2), 0.6*cos(theta1) + 0.6*cos(theta2)]
  target: [0, 1.2]
  within: 0.144
  seconds: 1
  rate: 0.9
search: {starts: 12}
trials: 30
