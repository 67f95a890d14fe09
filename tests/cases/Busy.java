/** Nearly all time is in Busy.main;Busy.outer;Busy.inner, which the JVM soon compiles. */
public class Busy {
    static long inner(long x) {
        for (int i = 0; i < 20000; i++)
            x = x * 6364136223846793005L + i;
        return x;
    }

    static long outer(long x) {
        return inner(x) + 1;
    }

    public static void main(String[] arguments) {
        long sum = 0;
        for (int i = 0; i < 20000; i++)
            sum = outer(sum);
        System.out.println(sum);
    }
}
