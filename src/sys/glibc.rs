//! Adjustments for builds that link against glibc, whether dynamically or statically.

// Links the unwinder statically, as gcc's `-static-libgcc` does, so that the program has one
// library fewer to load each time it starts. This is set here and not as a linker flag, because
// `cargo install` ignores a project's linker flags.
#[cfg(all(target_env = "gnu", not(target_feature = "crt-static")))]
#[allow(unsafe_code)]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle,+whole-archive")]
unsafe extern "C" {}

/// Limits a statically linked glibc to its two built-in name services, `files` and `dns`. Otherwise
/// it would load the system's name service modules, such as mDNS, which were built for another
/// glibc and can crash the program.
#[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
#[allow(unsafe_code)]
pub fn use_built_in_name_services() {
    use std::ffi::{c_char, c_int};
    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
    }
    for (database, services) in [(c"hosts", c"files dns"), (c"passwd", c"files")] {
        // SAFETY: both are C strings that live for ever, and the function only reads them.
        unsafe { __nss_configure_lookup(database.as_ptr(), services.as_ptr()) };
    }
}

#[cfg(not(all(target_env = "gnu", target_feature = "crt-static")))]
pub fn use_built_in_name_services() {}
