summary: Keep a robot unicycle upright for ten seconds
env: {name: unicycle}
horizon: 67
cost:
  - kind: saturating
    of:  # the top's offset from the origin, its fall, and the heading
      - 0.7071*(x_c - 0.81*sin(psi_f))
      - 0.7071*(y_c - 1.03*sin(theta))
      - 2.8284*(1.03 - 0.22*cos(theta) - 0.405*cos(theta - psi_f) - 0.405*cos(theta + psi_f))
      - phi/12.566
    width: 1
success: {of: [theta, psi_f], within: 0.3, seconds: 10, rate: 0.9}
# At rest no action reaches the roll, so a plan cannot hold it. Moments find a law that keeps the wheel moving.
model: {structure: trapezoid, basis: 100, subset: 250}
policy: {kind: linear}
rollout: {method: moments}
search: {starts: 2, evaluations: 100}
random_trials: 10
random_range: 0.2
trials: 30
