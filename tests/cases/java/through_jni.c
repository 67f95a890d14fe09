/* The native method of Shapes.java: Java calls C, which calls Java. */
#include <jni.h>

JNIEXPORT jlong JNICALL Java_Shapes_across(JNIEnv *env, jclass class, jlong x);

JNIEXPORT jlong JNICALL Java_Shapes_across(JNIEnv *env, jclass class, jlong x)
{
	jmethodID back = (*env)->GetStaticMethodID(env, class, "back", "(J)J");

	return (*env)->CallStaticLongMethod(env, class, back, x) + 1;
}
