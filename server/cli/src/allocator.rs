//! Tunes glibc's allocator, whose defaults suit neither a process that ends soon nor one that stays all day.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "the allocator is reached through C functions")]
mod tuning {
    use std::time::Duration;

    /// By default it grows the heap a page at a time, and returns each large buffer to the system only to fault it
    /// in again, which is a fifth of a hook's time.
    pub(crate) fn favour_speed() {
        const MIB: i32 = 1 << 20;
        for (setting, bytes) in
            [(libc::M_MMAP_THRESHOLD, 4 * MIB), (libc::M_TOP_PAD, 2 * MIB), (libc::M_TRIM_THRESHOLD, 8 * MIB)]
        {
            // SAFETY: it takes two integers, and no other thread has started.
            unsafe { libc::mallopt(setting, bytes) };
        }
    }

    /// By default it keeps what tracing a file or a sync has freed, which is several times all that a server holds.
    pub(crate) fn return_freed_memory() {
        const INTERVAL: Duration = Duration::from_secs(5);
        const SOME_WORK_NANOSECONDS: i128 = 100_000_000;
        std::thread::spawn(|| {
            let mut trimmed_at = 0;
            loop {
                std::thread::sleep(INTERVAL);
                if cpu_nanoseconds() - trimmed_at > SOME_WORK_NANOSECONDS {
                    // SAFETY: it takes an integer, and locks each arena itself.
                    unsafe { libc::malloc_trim(0) };
                    trimmed_at = cpu_nanoseconds();
                }
            }
        });
    }

    fn cpu_nanoseconds() -> i128 {
        let mut time = libc::timespec::default();
        // SAFETY: the pointer is to a value of the type that it fills.
        unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &raw mut time) };
        i128::from(time.tv_sec) * 1_000_000_000 + i128::from(time.tv_nsec)
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
mod tuning {
    pub(crate) fn favour_speed() {}
    pub(crate) fn return_freed_memory() {}
}

pub(crate) use tuning::{favour_speed, return_freed_memory};
