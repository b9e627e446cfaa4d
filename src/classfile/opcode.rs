//! The instruction set. Each opcode is declared once, in the table at the end.

pub use super::instruction::{BytecodeError, Instruction, Operand, Switch, decode};

/// What follows an opcode in the code, or is implied by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Bare,
    ImpliedInt(i8),
    /// The short form of this load or store, for this local.
    ImpliedLocal(Opcode, u8),
    Byte,
    Short,
    Local,
    Increment,
    PoolByte,
    Pool,
    /// A pool index, then two bytes that matter only to the verifier.
    PoolPadded,
    Branch,
    FarBranch,
    ArrayType,
    Dimensions,
    TableSwitch,
    LookupSwitch,
    Wide,
}

impl Opcode {
    /// The one opcode that stands for all the spellings of an operation.
    #[inline]
    pub const fn normalised(self) -> Self {
        match (self, self.format()) {
            (_, Format::ImpliedLocal(general, _)) => general,
            (_, Format::ImpliedInt(_) | Format::Byte) => Self::Sipush,
            (Self::LdcW | Self::Ldc2W, _) => Self::Ldc,
            (Self::GotoW, _) => Self::Goto,
            (Self::JsrW, _) => Self::Jsr,
            _ => self,
        }
    }
}

macro_rules! opcodes {
    ($($code:literal $name:ident $mnemonic:literal $format:expr;)*) => {
        #[repr(u8)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Opcode {
            $($name = $code,)*
        }

        impl Opcode {
            #[inline]
            pub const fn from_u8(code: u8) -> Option<Self> {
                match code {
                    $($code => Some(Self::$name),)*
                    _ => None,
                }
            }

            pub const fn mnemonic(self) -> &'static str {
                match self {
                    $(Self::$name => $mnemonic,)*
                }
            }

            #[inline]
            pub const fn format(self) -> Format {
                use Format::*;
                match self {
                    $(Self::$name => $format,)*
                }
            }
        }
    };
}

opcodes! {
    0x00 Nop             "nop"             Bare;
    0x01 AconstNull      "aconst_null"     Bare;
    0x02 IconstM1        "iconst_m1"       ImpliedInt(-1);
    0x03 Iconst0         "iconst_0"        ImpliedInt(0);
    0x04 Iconst1         "iconst_1"        ImpliedInt(1);
    0x05 Iconst2         "iconst_2"        ImpliedInt(2);
    0x06 Iconst3         "iconst_3"        ImpliedInt(3);
    0x07 Iconst4         "iconst_4"        ImpliedInt(4);
    0x08 Iconst5         "iconst_5"        ImpliedInt(5);
    0x09 Lconst0         "lconst_0"        Bare;
    0x0a Lconst1         "lconst_1"        Bare;
    0x0b Fconst0         "fconst_0"        Bare;
    0x0c Fconst1         "fconst_1"        Bare;
    0x0d Fconst2         "fconst_2"        Bare;
    0x0e Dconst0         "dconst_0"        Bare;
    0x0f Dconst1         "dconst_1"        Bare;
    0x10 Bipush          "bipush"          Byte;
    0x11 Sipush          "sipush"          Short;
    0x12 Ldc             "ldc"             PoolByte;
    0x13 LdcW            "ldc_w"           Pool;
    0x14 Ldc2W           "ldc2_w"          Pool;
    0x15 Iload           "iload"           Local;
    0x16 Lload           "lload"           Local;
    0x17 Fload           "fload"           Local;
    0x18 Dload           "dload"           Local;
    0x19 Aload           "aload"           Local;
    0x1a Iload0          "iload_0"         ImpliedLocal(Opcode::Iload, 0);
    0x1b Iload1          "iload_1"         ImpliedLocal(Opcode::Iload, 1);
    0x1c Iload2          "iload_2"         ImpliedLocal(Opcode::Iload, 2);
    0x1d Iload3          "iload_3"         ImpliedLocal(Opcode::Iload, 3);
    0x1e Lload0          "lload_0"         ImpliedLocal(Opcode::Lload, 0);
    0x1f Lload1          "lload_1"         ImpliedLocal(Opcode::Lload, 1);
    0x20 Lload2          "lload_2"         ImpliedLocal(Opcode::Lload, 2);
    0x21 Lload3          "lload_3"         ImpliedLocal(Opcode::Lload, 3);
    0x22 Fload0          "fload_0"         ImpliedLocal(Opcode::Fload, 0);
    0x23 Fload1          "fload_1"         ImpliedLocal(Opcode::Fload, 1);
    0x24 Fload2          "fload_2"         ImpliedLocal(Opcode::Fload, 2);
    0x25 Fload3          "fload_3"         ImpliedLocal(Opcode::Fload, 3);
    0x26 Dload0          "dload_0"         ImpliedLocal(Opcode::Dload, 0);
    0x27 Dload1          "dload_1"         ImpliedLocal(Opcode::Dload, 1);
    0x28 Dload2          "dload_2"         ImpliedLocal(Opcode::Dload, 2);
    0x29 Dload3          "dload_3"         ImpliedLocal(Opcode::Dload, 3);
    0x2a Aload0          "aload_0"         ImpliedLocal(Opcode::Aload, 0);
    0x2b Aload1          "aload_1"         ImpliedLocal(Opcode::Aload, 1);
    0x2c Aload2          "aload_2"         ImpliedLocal(Opcode::Aload, 2);
    0x2d Aload3          "aload_3"         ImpliedLocal(Opcode::Aload, 3);
    0x2e Iaload          "iaload"          Bare;
    0x2f Laload          "laload"          Bare;
    0x30 Faload          "faload"          Bare;
    0x31 Daload          "daload"          Bare;
    0x32 Aaload          "aaload"          Bare;
    0x33 Baload          "baload"          Bare;
    0x34 Caload          "caload"          Bare;
    0x35 Saload          "saload"          Bare;
    0x36 Istore          "istore"          Local;
    0x37 Lstore          "lstore"          Local;
    0x38 Fstore          "fstore"          Local;
    0x39 Dstore          "dstore"          Local;
    0x3a Astore          "astore"          Local;
    0x3b Istore0         "istore_0"        ImpliedLocal(Opcode::Istore, 0);
    0x3c Istore1         "istore_1"        ImpliedLocal(Opcode::Istore, 1);
    0x3d Istore2         "istore_2"        ImpliedLocal(Opcode::Istore, 2);
    0x3e Istore3         "istore_3"        ImpliedLocal(Opcode::Istore, 3);
    0x3f Lstore0         "lstore_0"        ImpliedLocal(Opcode::Lstore, 0);
    0x40 Lstore1         "lstore_1"        ImpliedLocal(Opcode::Lstore, 1);
    0x41 Lstore2         "lstore_2"        ImpliedLocal(Opcode::Lstore, 2);
    0x42 Lstore3         "lstore_3"        ImpliedLocal(Opcode::Lstore, 3);
    0x43 Fstore0         "fstore_0"        ImpliedLocal(Opcode::Fstore, 0);
    0x44 Fstore1         "fstore_1"        ImpliedLocal(Opcode::Fstore, 1);
    0x45 Fstore2         "fstore_2"        ImpliedLocal(Opcode::Fstore, 2);
    0x46 Fstore3         "fstore_3"        ImpliedLocal(Opcode::Fstore, 3);
    0x47 Dstore0         "dstore_0"        ImpliedLocal(Opcode::Dstore, 0);
    0x48 Dstore1         "dstore_1"        ImpliedLocal(Opcode::Dstore, 1);
    0x49 Dstore2         "dstore_2"        ImpliedLocal(Opcode::Dstore, 2);
    0x4a Dstore3         "dstore_3"        ImpliedLocal(Opcode::Dstore, 3);
    0x4b Astore0         "astore_0"        ImpliedLocal(Opcode::Astore, 0);
    0x4c Astore1         "astore_1"        ImpliedLocal(Opcode::Astore, 1);
    0x4d Astore2         "astore_2"        ImpliedLocal(Opcode::Astore, 2);
    0x4e Astore3         "astore_3"        ImpliedLocal(Opcode::Astore, 3);
    0x4f Iastore         "iastore"         Bare;
    0x50 Lastore         "lastore"         Bare;
    0x51 Fastore         "fastore"         Bare;
    0x52 Dastore         "dastore"         Bare;
    0x53 Aastore         "aastore"         Bare;
    0x54 Bastore         "bastore"         Bare;
    0x55 Castore         "castore"         Bare;
    0x56 Sastore         "sastore"         Bare;
    0x57 Pop             "pop"             Bare;
    0x58 Pop2            "pop2"            Bare;
    0x59 Dup             "dup"             Bare;
    0x5a DupX1           "dup_x1"          Bare;
    0x5b DupX2           "dup_x2"          Bare;
    0x5c Dup2            "dup2"            Bare;
    0x5d Dup2X1          "dup2_x1"         Bare;
    0x5e Dup2X2          "dup2_x2"         Bare;
    0x5f Swap            "swap"            Bare;
    0x60 Iadd            "iadd"            Bare;
    0x61 Ladd            "ladd"            Bare;
    0x62 Fadd            "fadd"            Bare;
    0x63 Dadd            "dadd"            Bare;
    0x64 Isub            "isub"            Bare;
    0x65 Lsub            "lsub"            Bare;
    0x66 Fsub            "fsub"            Bare;
    0x67 Dsub            "dsub"            Bare;
    0x68 Imul            "imul"            Bare;
    0x69 Lmul            "lmul"            Bare;
    0x6a Fmul            "fmul"            Bare;
    0x6b Dmul            "dmul"            Bare;
    0x6c Idiv            "idiv"            Bare;
    0x6d Ldiv            "ldiv"            Bare;
    0x6e Fdiv            "fdiv"            Bare;
    0x6f Ddiv            "ddiv"            Bare;
    0x70 Irem            "irem"            Bare;
    0x71 Lrem            "lrem"            Bare;
    0x72 Frem            "frem"            Bare;
    0x73 Drem            "drem"            Bare;
    0x74 Ineg            "ineg"            Bare;
    0x75 Lneg            "lneg"            Bare;
    0x76 Fneg            "fneg"            Bare;
    0x77 Dneg            "dneg"            Bare;
    0x78 Ishl            "ishl"            Bare;
    0x79 Lshl            "lshl"            Bare;
    0x7a Ishr            "ishr"            Bare;
    0x7b Lshr            "lshr"            Bare;
    0x7c Iushr           "iushr"           Bare;
    0x7d Lushr           "lushr"           Bare;
    0x7e Iand            "iand"            Bare;
    0x7f Land            "land"            Bare;
    0x80 Ior             "ior"             Bare;
    0x81 Lor             "lor"             Bare;
    0x82 Ixor            "ixor"            Bare;
    0x83 Lxor            "lxor"            Bare;
    0x84 Iinc            "iinc"            Increment;
    0x85 I2l             "i2l"             Bare;
    0x86 I2f             "i2f"             Bare;
    0x87 I2d             "i2d"             Bare;
    0x88 L2i             "l2i"             Bare;
    0x89 L2f             "l2f"             Bare;
    0x8a L2d             "l2d"             Bare;
    0x8b F2i             "f2i"             Bare;
    0x8c F2l             "f2l"             Bare;
    0x8d F2d             "f2d"             Bare;
    0x8e D2i             "d2i"             Bare;
    0x8f D2l             "d2l"             Bare;
    0x90 D2f             "d2f"             Bare;
    0x91 I2b             "i2b"             Bare;
    0x92 I2c             "i2c"             Bare;
    0x93 I2s             "i2s"             Bare;
    0x94 Lcmp            "lcmp"            Bare;
    0x95 Fcmpl           "fcmpl"           Bare;
    0x96 Fcmpg           "fcmpg"           Bare;
    0x97 Dcmpl           "dcmpl"           Bare;
    0x98 Dcmpg           "dcmpg"           Bare;
    0x99 Ifeq            "ifeq"            Branch;
    0x9a Ifne            "ifne"            Branch;
    0x9b Iflt            "iflt"            Branch;
    0x9c Ifge            "ifge"            Branch;
    0x9d Ifgt            "ifgt"            Branch;
    0x9e Ifle            "ifle"            Branch;
    0x9f IfIcmpeq        "if_icmpeq"       Branch;
    0xa0 IfIcmpne        "if_icmpne"       Branch;
    0xa1 IfIcmplt        "if_icmplt"       Branch;
    0xa2 IfIcmpge        "if_icmpge"       Branch;
    0xa3 IfIcmpgt        "if_icmpgt"       Branch;
    0xa4 IfIcmple        "if_icmple"       Branch;
    0xa5 IfAcmpeq        "if_acmpeq"       Branch;
    0xa6 IfAcmpne        "if_acmpne"       Branch;
    0xa7 Goto            "goto"            Branch;
    0xa8 Jsr             "jsr"             Branch;
    0xa9 Ret             "ret"             Local;
    0xaa Tableswitch     "tableswitch"     TableSwitch;
    0xab Lookupswitch    "lookupswitch"    LookupSwitch;
    0xac Ireturn         "ireturn"         Bare;
    0xad Lreturn         "lreturn"         Bare;
    0xae Freturn         "freturn"         Bare;
    0xaf Dreturn         "dreturn"         Bare;
    0xb0 Areturn         "areturn"         Bare;
    0xb1 Return          "return"          Bare;
    0xb2 Getstatic       "getstatic"       Pool;
    0xb3 Putstatic       "putstatic"       Pool;
    0xb4 Getfield        "getfield"        Pool;
    0xb5 Putfield        "putfield"        Pool;
    0xb6 Invokevirtual   "invokevirtual"   Pool;
    0xb7 Invokespecial   "invokespecial"   Pool;
    0xb8 Invokestatic    "invokestatic"    Pool;
    0xb9 Invokeinterface "invokeinterface" PoolPadded;
    0xba Invokedynamic   "invokedynamic"   PoolPadded;
    0xbb New             "new"             Pool;
    0xbc Newarray        "newarray"        ArrayType;
    0xbd Anewarray       "anewarray"       Pool;
    0xbe Arraylength     "arraylength"     Bare;
    0xbf Athrow          "athrow"          Bare;
    0xc0 Checkcast       "checkcast"       Pool;
    0xc1 Instanceof      "instanceof"      Pool;
    0xc2 Monitorenter    "monitorenter"    Bare;
    0xc3 Monitorexit     "monitorexit"     Bare;
    0xc4 Wide            "wide"            Wide;
    0xc5 Multianewarray  "multianewarray"  Dimensions;
    0xc6 Ifnull          "ifnull"          Branch;
    0xc7 Ifnonnull       "ifnonnull"       Branch;
    0xc8 GotoW           "goto_w"          FarBranch;
    0xc9 JsrW            "jsr_w"           FarBranch;
}
