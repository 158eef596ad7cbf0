/* Dropout where no other layer's kernel takes it in. */
#pragma once
#include "model/pass.h"

/* In place. It is its own backward pass. */
void sm_dropout_apply(const SmPass *pass, float *x, size_t n_rows, size_t width, SmDropout dropout);
