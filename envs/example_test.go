package envs_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gopilco/pilco/envs"
)

func ExampleNewODE() {
	oven, err := envs.NewODE(envs.Spec{
		Signals:  []envs.Signal{{Name: "temperature", Unit: "°C", Start: &envs.Start{Mean: 20}}},
		Actions:  []envs.Action{{Name: "heat", Unit: "%", Lower: 0, Upper: 100}},
		TimeStep: 10,
	}, func(rate, state, action []float64) {
		rate[0] = (20 + 2*action[0] - state[0]) / 60
	})
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	if _, err := oven.Reset(ctx, 1); err != nil {
		log.Fatal(err)
	}
	step, err := oven.Step(ctx, []float64{150})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f %% gave %.3f °C\n", step.Applied[0], step.Reading[0])
	// Output: 100 % gave 50.704 °C
}

func ExamplePlants() {
	for _, plant := range envs.Plants() {
		env, err := plant.New(map[string]float64{"gravity": 1.62})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(plant.Name, env.Spec().SignalNames(), env.Spec().ActionNames())
	}
	// Output:
	// pendulum [theta_dot theta] [torque]
	// cartpole [x x_dot theta_dot theta] [force]
	// double-pendulum [theta1_dot theta2_dot theta1 theta2] [torque1 torque2]
	// pendubot [theta1_dot theta2_dot theta1 theta2] [torque]
	// cart-double-pendulum [x x_dot theta1_dot theta2_dot theta1 theta2] [force]
	// unicycle [theta_dot phi_dot psi_w_dot psi_f_dot psi_t_dot x_c y_c theta phi psi_f] [turntable_torque wheel_torque]
}
