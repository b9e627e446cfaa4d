//! Where the library's ciphers keep their state.

use super::known::{known_classes, known_fields};
use crate::runtime::Obj;

known_classes! {
    AES = "com/sun/crypto/provider/AESCrypt";
    FEEDBACK_MODE = "com/sun/crypto/provider/FeedbackCipher";
    COUNTER_MODE = "com/sun/crypto/provider/CounterMode";
}

known_fields! {
    ROUND_KEYS: Obj = AES."K";
    CIPHER: Obj = FEEDBACK_MODE."embeddedCipher";
    COUNTER: Obj = COUNTER_MODE."counter";
    KEY_STREAM: Obj = COUNTER_MODE."encryptedCounter";
    KEY_STREAM_USED: i32 = COUNTER_MODE."used";
}
