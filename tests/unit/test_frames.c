// SPDX-License-Identifier: GPL-2.0
#include "tests/unit/decoding.h"
#include "tests/unit/unit.h"

#define GREETING GALE_PREFACE "\0\0\0\4\0\0\0\0\0"
#define EXPECT(bytes, reason, wanted) expect(bytes, sizeof(bytes) - 1, reason, wanted)

static void expect(const char *bytes, u32 length, enum gale_reason reason, const char *wanted)
{
	for (u32 step = 1; step <= length; step++) {
		char text[256] = "";
		FILE *trace = fmemopen(text, sizeof(text), "w");

		unit_context("%s, in steps of %u", gale_reasons[reason].name, step);
		CHECK_EQ(trace_frames(bytes, length, step, trace), reason);
		fclose(trace);
		if (wanted)
			CHECK_STR(text, wanted);
	}
}

TEST(frames_lose_their_padding_however_they_are_cut)
{
	EXPECT(GALE_PREFACE "\0\0\x0c\4\0\0\0\0\0\0\4\0\0\1\0\0\x63\xff\xff\xff\xff"
			    "\0\0\x0a\1\x28\x80\0\0\3\2\0\0\0\1\x10xy\0\0"
			    "\0\0\1\x09\4\0\0\0\3z"
			    "\0\0\3\0\x09\0\0\0\3\2\0\0"
			    "\0\0\2\xee\xff\0\0\0\0hi"
			    "\0\0\4\x08\0\0\0\0\0\x80\0\0\7",
	       GALE_OK,
	       "<4 0 0 0 [4=256][99=4294967295]><1 40 3 1 xy><9 4 3 0 z><0 9 3 0 ><238 255 0 0 hi>"
	       "<8 0 0 7 >");
}

TEST(faults_are_named)
{
	EXPECT("PRI * HTTP/2.0\r\n\r\nXX", GALE_HTTP2_PREFACE, "");
	EXPECT(GALE_PREFACE "\0\0\0\4\1\0\0\0\0", GALE_HTTP2_PREFACE, "");
	EXPECT(GREETING "\0\0\0\0\0\0\0\0\0", GALE_HTTP2_BAD_FRAME, NULL);
	EXPECT(GREETING "\0\0\2\0\x08\0\0\0\1\2", GALE_HTTP2_BAD_FRAME, NULL);
	EXPECT(GREETING "\0\0\4\5\4\0\0\0\1", GALE_HTTP2_BAD_FRAME, NULL);
	EXPECT(GREETING "\0\0\0\1\0\0\0\0\1\0\0\0\x09\4\0\0\0\3", GALE_HTTP2_BAD_FRAME, NULL);
	EXPECT(GREETING "\0\x40\1\0\0\0\0\0\1", GALE_HTTP2_FRAME_SIZE, NULL);
	EXPECT(GREETING "\0\0\7\6\0\0\0\0\0", GALE_HTTP2_FRAME_SIZE, NULL);
	EXPECT(GREETING "\0\0\5\4\0\0\0\0\0", GALE_HTTP2_FRAME_SIZE, NULL);
	EXPECT(GREETING "\0\0\4\1\x24\0\0\0\1", GALE_HTTP2_FRAME_SIZE, NULL);
	EXPECT(GREETING "\0\0\6\4\0\0\0\0\0\0\5\0\0\x3f\xff", GALE_HTTP2_BAD_SETTING, NULL);
	EXPECT(GREETING "\0\0\6\4\0\0\0\0\0\0\4\x80\0\0\0", GALE_HTTP2_FLOW_CONTROL, NULL);
}
