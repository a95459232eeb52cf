/* The fakes' time: the preloaded clock's if there is one, else real. */
#ifndef FAKE_PACE_H
#define FAKE_PACE_H

double pace_now(void);
void pace_pass_until(double time);

/* Takes back the time since `start`, which went on imitating a card. */
void pace_forget_since(double start);

#endif
