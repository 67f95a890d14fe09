/** Stolen SECONDS: as stolen.c, under 50 Java frames. */
public class Stolen {
	static final int FRAMES = 50;
	static final long SHORTEST_GAP_NS = 2000;

	static double watch(double seconds) {
		long start = System.nanoTime(), last = start, stolen = 0;
		while (last - start < seconds * 1e9) {
			long now = System.nanoTime();
			if (now - last > SHORTEST_GAP_NS)
				stolen += now - last;
			last = now;
		}
		return (double) stolen / (last - start);
	}

	static double descend(int frames, double seconds) {
		return frames > 0 ? descend(frames - 1, seconds) : watch(seconds);
	}

	public static void main(String[] arguments) {
		descend(FRAMES - 3, 0.3);
		System.out.println(descend(FRAMES - 3, Double.parseDouble(arguments[0])));
	}
}
