//! What linking against glibc needs, dynamically and statically.

// With the unwinder linked in, as by gcc's `-static-libgcc`, each start has one library less to
// load. It is said here because `cargo install` ignores a project's linker flags.
#[cfg(all(target_env = "gnu", not(target_feature = "crt-static")))]
#[allow(unsafe_code)]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle,+whole-archive")]
unsafe extern "C" {}

/// A static glibc would load the system's name service modules, such as mDNS, which belong to
/// another glibc and can crash it. This keeps it to the two that it has built in.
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
