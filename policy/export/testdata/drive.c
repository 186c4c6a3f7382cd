#include <stdio.h>

#include "policy.h"
#include "policy.h" /* a second time does no harm */

int main(void) {
    policy_state state;
    double reading[POLICY_SIGNALS], action[POLICY_ACTIONS];
    if (policy_self_test()) {
        fprintf(stderr, "step %d of the self-test failed\n", policy_self_test());
        return 1;
    }
    policy_reset(&state);
    for (;;) {
        for (int i = 0; i < POLICY_SIGNALS; i++) {
            if (scanf("%lf", &reading[i]) != 1) return 0;
        }
        printf("%d", policy_act(&state, reading, action));
        for (int i = 0; i < POLICY_ACTIONS; i++) printf(" %.17g", action[i]);
        printf("\n");
        fflush(stdout);
    }
}
