summary: The cart-pole by the recipe of the PILCO toolbox
env: {name: cartpole}
horizon: 40
cost:
  - kind: saturating
    of: &tip [x + 0.5*sin(theta), -0.5*cos(theta)]
    target: &top [0, 0.5]
    width: 0.25
success: {of: *tip, target: *top, within: 0.06, seconds: 1, rate: 0.9}
model: {structure: plain, max_signal_to_noise: 1000}
policy: {kind: rbf, basis: 10}
rollout: {method: moments}
search: {direct: true}
trials: 15
