summary: The cart-pole at 20 Hz, with only its positions measured and each action one step late
env:
  name: cartpole
  time_step: 0.05
  observe: [x, theta]
  action_delay: 1
horizon: 80
planning_horizon: 60  # the pole is up after about 20 steps
delay: 1
history: 3  # one difference of noisy positions is a poor velocity
process_noise: 0.15  # what the history misses of the velocities acts as a disturbance
cost:
  - kind: saturating
    of: &tip [x + 0.5*sin(theta), -0.5*cos(theta)]
    target: &top [0, 0.5]
    width: 0.25
  - {kind: saturating, of: *tip, target: *top, width: 0.08, weight: 0.5}  # keeps the tip still once it is up
success: {of: *tip, target: *top, within: 0.06, seconds: 1, rate: 0.9}
model: {basis: 100, subset: 300}
policy: {kind: rbf, basis: 20}
search: {starts: 4, evaluations: 150}
trials: 15
