select kj.request_phrase('.', concat_ws(e'\n',
  e'The band so far:\n' || b.heard || e'\n',
  'Your last reply was not played: ' || b.problem || e'.\n',
  e'Your last reply was played, but had to be mended:\n' || b.repairs || e'\n',
  'You are: ' || b.player,
  'Instrument: ' || b.instrument || ', whose range is `' || b.lowest || '` to `' || b.highest || '`',
  'Drums: write no ABC, but a row of steps for each drum that you use, like this bar:' || e'\n' || b.drum_bar || e'\n'
    || 'x is a hit, X an accent, g a ghost note and . a rest. Each group is one beat, shared evenly among its steps: '
    || 'those above are sixteenths, and a group of three such as x.x divides its beat in three. End each bar with |. '
    || 'A row of one bar repeats; otherwise write all of its bars. The drums are kick, snare, rim, clap, hat, '
    || 'open-hat, pedal-hat, ride, bell, crash, high-tom, mid-tom, low-tom, floor-tom, cowbell, tambourine, shaker, '
    || 'claves, high-conga and low-conga.',
  case when not b.is_drums then 'Key: ' || b.key end,
  case when not b.is_drums then concat_ws(': ', 'The key signature applies', b.signature) || '.' end,
  'Meter: ' || b.meter,
  'Tempo: ' || round(b.bpm),
  'Chords: ' || b.chords,
  'Style: ' || b.style,
  case when b.swing > 0.5 then 'Feel: swung. Write even eighths, and they are swung for you.' end,
  'Section: ' || b.section || ', ' || b.place,
  'Playing with you: ' || b.alongside,
  'The chart says: ' || b.section_direction,
  'Next: ' || b.coming,
  case when b.is_last then 'Ending: the song ends here. Land on the first beat of your last bar, and let it ring.' end,
  'The leader tells you: ' || b.direction,
  format(
    'Play bars %s-%s: exactly %s bars of %s eighth notes each, %s in all.',
    b.first_bar, b.last_bar, b.bars, b.eighths_per_bar, b.bars * b.eighths_per_bar
  )
))
from kj.book_phrase('.') b;
