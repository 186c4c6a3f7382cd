summary: Fly a quadrotor to a point in a plane
env:
  ode: {x: vx, vx: -(l + r)*sin(a) - 0.1*vx, z: vz, vz: (l + r)*cos(a) - 9.81 - 0.1*vz, a: w, w: 2*(r - l)}
  signals:
    - {name: x, noise_std: 0.005, start: {mean: 0, std: 0.05}}
    - {name: vx, noise_std: 0.01, start: {mean: 0, std: 0.05}}
    - {name: z, noise_std: 0.005, start: {mean: 0, std: 0.05}}
    - {name: vz, noise_std: 0.01, start: {mean: 0, std: 0.05}}
    - {name: a, angle: true, noise_std: 0.005, start: {mean: 0, std: 0.05}}
    - {name: w, noise_std: 0.01, start: {mean: 0, std: 0.05}}
  actions: [{name: l, lower: 0, upper: 10}, {name: r, lower: 0, upper: 10}]
  time_step: 0.1
horizon: 35
cost: [{of: [x, z], target: [1, 1], width: 0.7}]
success: {of: [x, z], target: [1, 1], within: 0.08, seconds: 1}
