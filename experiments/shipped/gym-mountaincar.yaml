summary: Gymnasium's MountainCarContinuous-v0, rocked up a hill that it is too weak to climb
env: {gymnasium: MountainCarContinuous-v0}
repeat: 6
horizon: 30  # 180 time steps; a car that needs longer counts as failed
cost:
  - {kind: saturating, of: [position], target: [0.6], width: 0.5}  # past the flag at 0.45, and felt from the valley
  - {kind: quadratic, of: [force], weight: 0.35}                   # the return charges for force
success: {return: 92}  # leaves room for the error of a mean over 100 episodes, on the way to 90
episodes: 100
policy: {kind: rbf, basis: 10}
rollout: {method: particles, particles: 30}
trials: 10
