/* Stands in for git.exe, and hands its work to Linux's git. Wine can start a Linux program, but can neither give it a
 * pipe nor wait for it, so all goes through files. */
#include <fcntl.h>
#include <io.h>
#include <process.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

static FILE *open_part(const char *start, const char *part, const char *mode)
{
	char name[MAX_PATH + 16];
	snprintf(name, sizeof name, "%s.%s", start, part);
	return fopen(name, mode);
}

static void copy(FILE *from, FILE *to)
{
	for (int byte; (byte = fgetc(from)) != EOF;)
		fputc(byte, to);
	fclose(from);
	fclose(to);
}

int main(int count, char **words)
{
	char start[MAX_PATH];
	snprintf(start, sizeof start, "%s/%d-%lu", getenv("GIT_RELAY_FOLDER"), _getpid(), GetTickCount());
	for (int stream = 0; stream < 3; stream++)
		_setmode(stream, _O_BINARY);
	FILE *file = open_part(start, "words", "wb");
	for (int at = 1; at < count; at++)
		fwrite(words[at], 1, strlen(words[at]) + 1, file);
	fclose(file);
	copy(stdin, open_part(start, "in", "wb"));

	const char *relay = getenv("GIT_RELAY");
	_spawnl(_P_NOWAIT, relay, relay, start, NULL);
	for (int waited = 0; !(file = open_part(start, "status", "rb")); waited++) {
		if (waited == 3000)
			return 128;
		Sleep(10);
	}
	copy(open_part(start, "out", "rb"), stdout);
	copy(open_part(start, "err", "rb"), stderr);
	return fgetc(file);
}
