summary: Gymnasium's Pendulum-v1, swung up from any angle
env: {gymnasium: Pendulum-v1}
repeat: 4
horizon: 50           # an episode's 200 time steps
planning_horizon: 12  # the swing is over by then
cost:
  - kind: saturating
    of: [sin(theta), cos(theta)]
    target: [0, 1]
    width: 1
success: {return: -185}  # leaves room for the error of a mean over 100 episodes, on the way to -200
episodes: 100
policy: {kind: rbf, basis: 40}
rollout: {method: particles, particles: 60}
search: {starts: 1}
trials: 5
