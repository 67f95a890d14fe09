import java.lang.management.ManagementFactory;
import java.util.function.LongUnaryOperator;

/** Shapes NAME...: runs each kind of stack that is named, for a third of a second of CPU time. */
public class Shapes {
    static volatile long sink;

    static long spin(long x) {
        for (long i = 0; i < 20000; i++)
            x = x * 6364136223846793005L % 1000003 + i;
        return x;
    }

    static long apply(LongUnaryOperator operator, long x) { return operator.applyAsLong(x); }

    static long lambda(long x) { return apply(y -> spin(y) + x, x); }

    static long größe𝒳(long x) { return spin(x); }

    static long down(int depth, long x) { return depth == 0 ? spin(x) : down(depth - 1, x) + 1; }

    /** In through_jni.c, where it calls back. */
    static native long across(long x);

    static long back(long x) { return spin(x); }

    interface Step { long step(long x); }

    static final Step[] STEPS = {
        new Step() { public long step(long x) { return x + 1; } },
        new Step() { public long step(long x) { return x * 3; } },
        new Step() { public long step(long x) { return x ^ 5; } },
    };

    /** Its callees are little but prologue and epilogue, behind a dispatch stub. */
    static long dispatch(long x) {
        for (int i = 0; i < 1500; i++)
            x = STEPS[i % STEPS.length].step(x);
        return x;
    }

    static final long[] FROM = new long[20000], TO = new long[20000];

    static long copy(long x) {
        System.arraycopy(FROM, 0, TO, 1, FROM.length - 1 - (int) (x & 1));
        return TO[7];
    }

    static long raise(long x) {
        try {
            throw new IllegalStateException();
        } catch (IllegalStateException caught) {
            return x + caught.getStackTrace().length;
        }
    }

    static long once(String name, long x) {
        switch (name) {
        case "lambda": return lambda(x);
        case "unicode": return größe𝒳(x);
        case "deep": return down(700, x);
        case "jni": return across(x);
        case "dispatch": return dispatch(x);
        case "copy": return copy(x);
        case "raise": return raise(x);
        default: throw new IllegalArgumentException(name);
        }
    }

    static long now() { return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime(); }

    public static void main(String[] names) {
        System.loadLibrary("through_jni");
        for (String name : names) {
            for (long end = now() + 330_000_000; now() < end;) {
                for (int i = 0; i < 50; i++)
                    sink = once(name, sink);
            }
        }
    }
}
