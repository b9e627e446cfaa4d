/** A bytecode interpreter: one switch in a loop, over arrays held in fields. */
public class StackMachine {
    static final int PUSH = 0, LOAD = 1, STORE = 2, ADD = 3, MULTIPLY = 4, REMAINDER = 5, LESS = 6, JUMP_IF = 7, XOR = 8, STOP = 9;

    final long[] stack = new long[16], variables = new long[4];
    int top;

    void push(long value) { stack[top++] = value; }
    long pop() { return stack[--top]; }

    long run(int[] code) {
        for (int at = 0; ; ) {
            switch (code[at++]) {
                case PUSH: push(code[at++]); break;
                case LOAD: push(variables[code[at++]]); break;
                case STORE: variables[code[at++]] = pop(); break;
                case ADD: push(pop() + pop()); break;
                case MULTIPLY: push(pop() * pop()); break;
                case XOR: push(pop() ^ pop()); break;
                case REMAINDER: { long divisor = pop(); push(pop() % divisor); break; }
                case LESS: push(pop() > pop() ? 1 : 0); break;
                case JUMP_IF: at = pop() != 0 ? code[at] : at + 1; break;
                default: return variables[1];
            }
        }
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int round = 0; round < 200; round++) {
            sum += new StackMachine().run(new int[] {
                LOAD, 1, PUSH, 31 + round, MULTIPLY, LOAD, 0, XOR, PUSH, 1_000_003, REMAINDER, STORE, 1,
                LOAD, 0, PUSH, 1, ADD, STORE, 0, LOAD, 0, PUSH, 100_000, LESS, JUMP_IF, 0, STOP,
            });
        }
        System.out.println(sum);
    }
}
