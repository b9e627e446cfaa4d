//! Where the library's message digests keep their state.

use super::known::{known_classes, known_fields};
use crate::runtime::Obj;

known_classes! {
    MD5 = "sun/security/provider/MD5";
    SHA1 = "sun/security/provider/SHA";
    SHA256 = "sun/security/provider/SHA2";
    SHA512 = "sun/security/provider/SHA5";
}

known_fields! {
    MD5_STATE: Obj = MD5."state";
    SHA1_STATE: Obj = SHA1."state";
    SHA256_STATE: Obj = SHA256."state";
    SHA512_STATE: Obj = SHA512."state";
}
