summary: Keep a robot unicycle upright for ten seconds
env: {name: unicycle}
horizon: 67
planning_horizon: 20
cost:
  - kind: saturating
    of:
      - 0.7071*(x_c - 0.81*sin(psi_f))
      - 0.7071*(y_c - 1.03*sin(theta))
      - 2.8284*(1.03 - 0.22*cos(theta) - 0.405*cos(theta - psi_f) - 0.405*cos(theta + psi_f))
      - phi/12.566
    width: 1
success: {of: [theta, psi_f], within: 0.3, seconds: 10, rate: 0.9}
rollout: {method: particles, particles: 40}
random_trials: 5
random_range: 0.2
trials: 30
