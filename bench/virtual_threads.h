#pragma once

/* Adds to the calling thread's time, for work that was counted and not done. */
void virtual_threads_spend(double seconds);
