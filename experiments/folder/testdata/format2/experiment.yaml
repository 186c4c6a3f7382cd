summary: Hold a pendulum a little to the side
env:
  name: pendulum
  parameters:
    friction: 0.01
    gravity: 9.82
    length: 1
    mass: 1
horizon: 10
cost:
  - kind: saturating
    of: [theta]
    weight: 1
    target: [0.3]
    width: [0.5]
discount: 1
exploration: 0
success:
  of: [theta]
  target: [0.3]
  within: 0.001
  rate: 0.9
delay: 1
history: 0
repeat: 1
model:
  kind: auto
  basis: 300
  subset: 400
  kernel: se
  max_signal_to_noise: 500
policy:
  kind: local
  laws: 10
rollout:
  method: auto
search:
  evaluations: 10
  starts: 1
trials: 3
random_trials: 1
episodes: 5
stop: solved
seed: 1
