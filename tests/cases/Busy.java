/**
 * Time is in Busy.main;Busy.outer;Busy.inner, which the JVM soon compiles, and in
 * Busy.main;Busy.outer;Busy.dispatch, whose callees are little but prologue and epilogue.
 */
public class Busy {
    interface Step { long step(long x); }

    static final Step[] STEPS = {
        new Step() { public long step(long x) { return x + 1; } },
        new Step() { public long step(long x) { return x * 3; } },
        new Step() { public long step(long x) { return x ^ 5; } },
    };

    static long inner(long x) {
        for (int i = 0; i < 8000; i++)
            x = x * 6364136223846793005L + i;
        return x;
    }

    static long dispatch(long x) {
        for (int i = 0; i < 1500; i++)
            x = STEPS[i % STEPS.length].step(x);
        return x;
    }

    static long outer(long x) {
        return dispatch(inner(x)) + 1;
    }

    public static void main(String[] arguments) {
        long sum = 0;
        for (int i = 0; i < 20000; i++)
            sum = outer(sum);
        System.out.println(sum);
    }
}
