//! Makes Java programs from a seed. They end, and print the same on every correct VM.

use fastrand::Rng;

const METHODS: usize = 8;
const INTS: &[&str] =
    &["i0", "i1", "i2", "i3", "si", "n0.i", "n1.v", "ints[i0 & 15]", "bytes[i1 & 15]", "n1.b", "n0.c"];
const LONGS: &[&str] = &["l0", "l1", "l2", "sl", "n0.l", "longs[i2 & 15]"];
const DOUBLES: &[&str] = &["d0", "d1", "f0", "n1.d", "n0.f", "doubles[i3 & 15]"];

/// In a form, `$I`, `$L`, `$D`, `$B` and `$N` stand for an int, long, double, boolean and node, `$i`, `$l`, `$d` and
/// `$n` for such a variable, `$C` and `$K` for an int and a long constant, `$O` for a small offset, `$S` for statements, and `$#` for a number
/// that is the form's own.
#[rustfmt::skip]
const INT_FORMS: &[&str] = &[
    "($I + $I)", "($I - $I)", "($I * $I)", "($I & $I)", "($I | $I)", "($I ^ $I)", "($I << $I)", "($I >> $I)", "($I >>> $I)",
    "($I / ($I | 1))", "($I % ($I | 1))", "($I / ($C | 2))", "($I % ($C | 1))", "($I / 8)", "($I % 16)", "($I * $C)", "(-($I))",
    "(~$I)", "((int) $L)", "((int) $D)", "((byte) $I)", "((char) $I + 0)", "((short) $I)", "($B ? $I : $I)", "($B ? 1 : 0)",
    "($i++)", "($i += $I)", "Math.min($I, $I)", "Math.max($I, $C)", "Math.abs($I)", "Integer.bitCount($I)",
    "Integer.rotateLeft($I, $I)", "Long.numberOfLeadingZeros($L)", "Integer.numberOfTrailingZeros($I)", "Long.compare($L, $L)",
    "Integer.reverseBytes($I)", "$N.area($I)", "((Shape) $N).area($I)", "shorts[$I & 15]", "(chars[$I & 15] + 0)",
    "ints[$I & 15]", "new int[$I & 7].length", "Integer.valueOf($I).hashCode()", "Float.floatToIntBits((float) $D)",
];
#[rustfmt::skip]
const LONG_FORMS: &[&str] = &[
    "($L + $L)", "($L - $L)", "($L * $L)", "($L & $L)", "($L | $K)", "($L ^ $L)", "($L << $I)", "($L >> $I)", "($L >>> $I)",
    "($L / ($L | 1))", "($L % ($L | 1))", "($L / ($K | 2))", "($L % ($K | 1))", "(-($L))", "((long) $I)", "((long) $D)",
    "((long) (float) $D)", "($B ? $L : $L)", "($l -= $L)", "Math.max($L, $L)", "Long.rotateRight($L, $I)", "$N.add($L)",
    "Double.doubleToLongBits($D)", "mix($I, $L, $D, $N, $I, (float) $D, $L, $N)", "($I & 0xffffffffL)",
];
#[rustfmt::skip]
const DOUBLE_FORMS: &[&str] = &[
    "($D + $D)", "($D - $D)", "($D * $D)", "($D / $D)", "($D % 7.5)", "(-($D))", "((double) $I)", "((double) $L)", "((float) $L)",
    "((float) $D * (float) $I)", "Math.sqrt($D)", "Math.abs($D)", "Math.floor($D)", "Math.min($D, $D)", "($B ? $D : $D)",
];
#[rustfmt::skip]
const BOOLEAN_FORMS: &[&str] = &[
    "($I < $I)", "($I >= $C)", "($I == $I)", "($C > $I)", "($L <= $L)", "($L != $K)", "($D < $D)", "($D >= $D)", "($D == $D)",
    "(!($D > $D))", "($B && $B)", "($B || $B)", "($B ^ $B)", "(!$B)", "($N == $N)", "($N instanceof Twice)", "($N.next != null)",
    "(objects[$I & 15] instanceof Shape)", "$N.isOdd()", "$N.isBetween($I, $I)", "flags[$I & 15]", "(round > 2000)",
];
const NODE_FORMS: &[&str] = &["make($I, $N)", "($B ? $N : $N)", "new Node($I, null)"];
#[rustfmt::skip]
const SIMPLE_STATEMENTS: &[&str] = &[
    "i0 = $I;", "i1 = $I;", "n0.i = $I;", "$i ^= $I;", "$l = $L;", "$l += $L;", "$d = (float) $D;", "d0 = $D;", "$n = $N;", "$N.i = $I;", "$N.z = $B;",
    "ints[$I & 15] += $I;", "bytes[$I & 15] = (byte) $I;", "chars[$I & 15]++;", "shorts[$I & 15] = (short) $I;",
    "flags[$I & 15] = $B;", "objects[$I & 15] = $N;", "{ int t$# = i0; i0 = i1; i1 = t$#; }", "if ($B && $B && $B) return $L;",
    "{ int[] t$# = {$I, $I, 0}; t$#[2] = t$#[0] + $I; $i += t$#[2] ^ t$#[1]; }",
    "for (int k$# = $I & 7, end$# = $I & 127; k$# < end$#; k$#++) many[k$# + (i3 & 3)] = many[k$# + $O] * i1 + (more[k$#] >> 3);",
    "for (int k$# = 0; k$# < more.length; k$#++) i2 += more[k$#] ^ many[k$# + $O];",
    "for (int k$# = 0, end$# = $I & 127; k$# < end$#; k$#++) i1 = Math.max(i1, more[k$#] -= i0 << 2);",
    "for (int k$# = 0, end$# = $I & 127; k$# < end$#; k$#++) reals[k$#] = -Math.abs(reals[k$# + $O]) * 0.25 + Math.sqrt(k$# > 200 ? 1 : 2) + d1;",
    "for (int k$# = 0, end$# = $I & 127; k$# < end$#; k$#++) reals[k$#] = reals[k$# + $O] / 3 - d1;",
    "for (int k$# = 0; k$# < 100; k$#++) octets[k$# + $O] += (byte) (octets[k$#] ^ i0);",
    "for (int k$# = $I & 127; k$# >= 0; k$# -= 3) l1 += many[k$# + $O] - more[127 - k$#];",
    "{ int k$# = $I & 7; do { more[2 * k$#] ^= k$# + n0.i; k$# += 2; } while (k$# <= (i3 & 63)); }",
    "System.arraycopy(ints, $I & 7, ints, $I & 7, $I & 7);",
];
#[rustfmt::skip]
const COMPOUND_STATEMENTS: &[&str] = &[
    "if ($B) { $S } else { $S }",
    "if ($B) { $S }",
    "for (int k$# = 0, end$# = $I & 7; k$# < end$#; k$#++) { i2 += k$#; $S if ($B) continue; $S }",
    "{ int k$# = $I & 7; do { $S if ($B) break; } while (--k$# > 0); }",
    "for (int k$# = round == 9 ? 3000 : 2; k$# > 0; k$#--) { $i += $I; $l ^= $L; }",
    "switch ($I & 7) { case 0: $S case 1: $S break; case 2: case 3: case 4: case 5: $S break; default: $S }",
    "switch ((int) $I) { case -1: $S break; case 7: $S case 1000: $S }",
    "try { $S $i += $N.checked($I); $S } catch (IllegalStateException e$#) { $S }",
    "try { $S $i += ints[$I % 18] / ($I & 15) + $N.next.i; } catch (RuntimeException e$#) { i3 += e$#.getClass().getName().length(); }",
    "try { $S $n = (Twice) $N; } catch (ClassCastException e$#) { $S } finally { $i += $I; }",
    "synchronized ($N) { $S }",
    "{ Node t$# = new Node($I, new Node($I, null)); $S if ($B) t$#.l = $L; $S t$#.next.b += $I; $l += t$#.l + t$#.next.b + t$#.area(3); }",
    "{ Node t$# = new Twice($I, null); for (int k$# = $I & 7; k$# > 0; k$#--) { t$#.add($L); $S } if (round % 997 == 996) n1 = t$#; l1 ^= t$#.l; }",
    "{ Node t$# = new Node($I, null); synchronized (t$#) { $S t$#.d += $D; } d1 = t$#.d; }",
    "try { for (int k$# = 0, end$# = round % 601 == 600 ? 140 : 20; k$# < end$#; k$#++) more[k$#] += k$#; } catch (RuntimeException e$#) { $S }",
];

struct Generator {
    random: Rng,
    forms: u32,
    /// How many methods have been written, and so can be called.
    callable: usize,
}

impl Generator {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.random.usize(..choices.len())]
    }

    fn constant(&mut self) -> i64 {
        match self.random.u8(..5) {
            0 => [i64::MIN, i64::MAX, i32::MIN.into(), i32::MAX.into(), -1, 1 << 23][self.random.usize(..6)],
            1 => self.random.i64(..) >> self.random.u8(..64),
            _ => self.random.i64(-4..40),
        }
    }

    fn expression(&mut self, forms: &[&'static str], leaves: &[&'static str], depth: u32) -> String {
        let choices = if depth == 0 || self.random.u8(..4) == 0 { leaves } else { forms };
        let form = self.pick(choices);
        self.expand(form, depth.saturating_sub(1), 0)
    }

    fn statements(&mut self, nesting: u32) -> String {
        let statement = |_| {
            let form = match self.random.u8(..20) {
                0 if self.callable > 0 => {
                    &format!("if ($B) l2 += m{}($I, $L, $N);", self.random.usize(..self.callable))
                }
                ..9 if nesting > 0 => self.pick(COMPOUND_STATEMENTS),
                _ => self.pick(SIMPLE_STATEMENTS),
            };
            self.expand(form, 2, nesting.saturating_sub(1)) + "\n"
        };
        (0..=nesting).map(statement).collect()
    }

    fn expand(&mut self, form: &str, depth: u32, nesting: u32) -> String {
        self.forms += 1;
        let (own_number, mut parts) = (self.forms, form.split('$'));
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            text += &match part.as_bytes()[0] {
                b'I' => self.expression(INT_FORMS, &["$i", "i0", "i1", "i2", "$C"], depth),
                b'L' => self.expression(LONG_FORMS, &["$l", "l0", "l1", "$K"], depth),
                b'D' => self.expression(DOUBLE_FORMS, &["$d", "d0", "0.5", "-0.0", "(double) i1"], depth),
                b'B' => self.expression(BOOLEAN_FORMS, &["(i0 < i1)", "((i2 & 1) == 0)", "n0.z"], depth),
                b'N' => self.expression(NODE_FORMS, &["n0", "n1"], depth / 2),
                b'i' => self.pick(INTS).into(),
                b'l' => self.pick(LONGS).into(),
                b'd' => self.pick(DOUBLES).into(),
                b'n' => self.pick(&["n0", "n1"]).into(),
                b'C' => format!("({})", self.constant() as i32),
                b'K' => format!("({}L)", self.constant()),
                b'O' => self.pick(&["0", "0", "1", "7", "8", "33", "(i3 & 15)"]).into(),
                b'S' => self.statements(nesting),
                _ => own_number.to_string(),
            };
            text += &part[1..];
        }
        text
    }

    fn method(&mut self) -> String {
        let nesting = self.random.u32(1..4);
        let statements = self.statements(nesting);
        let text = format!(
            "static long m{}(int i0, long l0, Node n0) {{\n\
             int i1 = i0 >> 2, i2 = round, i3 = 5; long l1 = ~l0, l2 = 1; double d0 = i0, d1 = 2.5; float f0 = l0; Node n1 = n0;\n\
             {statements}return i0 + i1 * 3 + i2 * 5 + i3 + l0 + l1 * 7 + l2 + Double.hashCode(d0 + d1 + f0) + n0.i + n1.l;\n}}\n",
            self.callable,
        );
        self.callable += 1;
        text
    }
}

/// The source of a program whose class is called `name`.
pub fn generate(name: &str, seed: u64) -> String {
    let mut generator = Generator { random: Rng::with_seed(seed), forms: 0, callable: 0 };
    let methods: String = (0..METHODS).map(|_| generator.method()).collect();
    let call = |method| {
        format!("try {{ sum = sum * 31 + m{method}(i, l, make(i, null)); }} catch (RuntimeException e) {{ sum++; }}\n")
    };
    let calls: String = (0..METHODS).map(call).collect();
    include_str!("Template.java").replace("NAME", name).replace("METHODS", &methods).replace("CALLS", &calls)
}
