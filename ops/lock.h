/* A mutex held to the end of a block. It is POSIX's, which ThreadSanitizer sees through, where
 * GLib's is a bare futex that it does not. */
#pragma once

#include <glib.h>
#include <pthread.h>

typedef pthread_mutex_t CcrLock;
typedef CcrLock CcrLocked;

static inline void
ccr_lock_init (CcrLock *lock)
{
  pthread_mutex_init (lock, NULL);
}

static inline void
ccr_lock_clear (CcrLock *lock)
{
  pthread_mutex_destroy (lock);
}

static inline CcrLocked *
ccr_lock_take (CcrLock *lock)
{
  pthread_mutex_lock (lock);
  return lock;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CcrLocked, pthread_mutex_unlock)

#define CCR_LOCK(lock) g_autoptr (CcrLocked) locked G_GNUC_UNUSED = ccr_lock_take (lock)
