#include "base/stack.h"

#include <pthread.h>

uint64_t stack_left(Stack *stack) {
    pthread_attr_t attributes;
    if (!stack->end && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *end = NULL;
        size_t size = 0;
        stack->end = pthread_attr_getstack(&attributes, &end, &size) == 0 ? (uintptr_t)end : 0;
        (void)pthread_attr_destroy(&attributes);
    }
    const uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    return stack->end && stack->end < here ? here - stack->end : UINT64_MAX;
}
