"""The usual division of the MIT-BIH Arrhythmia Database's records into a learning and a test half.

It leaves out the four paced records. 201 and 202 are of one person, and lie on different sides.
"""

DS1 = "101 106 108 109 112 114 115 116 118 119 122 124 201 203 205 207 208 209 215 220 223 230".split()
DS2 = "100 103 105 111 113 117 121 123 200 202 210 212 213 214 219 221 222 228 231 232 233 234".split()
