import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Random;
import java.util.function.LongSupplier;

/**
 * Reload ROUNDS: loads, runs and unloads classes that differ only in their names, so that each gets
 * the code's and the metadata's addresses of those before. callA calls only WorkerA.workA, and so on.
 */
public class Reload extends ClassLoader {
    static long callA(LongSupplier worker) { return worker.getAsLong(); }

    static long callB(LongSupplier worker) { return worker.getAsLong(); }

    static long callC(LongSupplier worker) { return worker.getAsLong(); }

    static long round(String template, char letter) throws Exception {
        byte[] code = template.replace("WorkerX", "Worker" + letter)
                              .replace("workX", "work" + letter)
                              .getBytes(StandardCharsets.ISO_8859_1);
        Class<?> loaded = new Reload().defineClass(null, code, 0, code.length);
        java.lang.reflect.Constructor<?> maker = loaded.getDeclaredConstructor();
        maker.setAccessible(true);
        LongSupplier worker = (LongSupplier) maker.newInstance();
        return letter == 'A' ? callA(worker) : letter == 'B' ? callB(worker) : callC(worker);
    }

    public static void main(String[] arguments) throws Exception {
        Random random = new Random(1);
        long total = 0;
        try (InputStream input = Reload.class.getResourceAsStream("WorkerX.class")) {
            String template = new String(input.readAllBytes(), StandardCharsets.ISO_8859_1);
            for (int left = Integer.parseInt(arguments[0]); left > 0; left--) {
                total += round(template, (char) ('A' + random.nextInt(3)));
                System.gc();
            }
        }
        System.out.println(total);
    }
}

class WorkerX implements LongSupplier {
    static long workX(long x) {
        for (long i = 0; i < 500; i++)
            x = x * 31 % 1000003 + i;
        return x;
    }

    public long getAsLong() {
        long x = 1;
        for (int i = 0; i < 3000; i++)
            x = workX(x);
        return x;
    }
}
