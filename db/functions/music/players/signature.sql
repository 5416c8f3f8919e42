create or replace function kernel.signature(key text)
returns text
language sql immutable
as $$
  select case
    when fifths = 0 then 'it has no sharps or flats'
    when fifths between 1 and 7 then 'unmarked, ' || regexp_replace(left('FCGDAEB', fifths), '(.)', '\1 ', 'g')
      || case fifths when 1 then 'is sharp' else 'are sharp' end
    when fifths between -7 and -1 then 'unmarked, ' || regexp_replace(left('BEADGCF', -fifths), '(.)', '\1 ', 'g')
      || case fifths when -1 then 'is flat' else 'are flat' end
  end
  from regexp_match(translate(key, '♯♭', '#b'), '^\s*([A-G])([#b]?)\s*([A-Za-z]{0,3})[A-Za-z]*\s*$') part,
    lateral (
      select strpos('FCGDAEB', part[1]) - 2 + case part[2] when '#' then 7 when 'b' then -7 else 0 end + (
        '{"": 0, "maj": 0, "ion": 0, "lyd": 1, "mix": -1, "dor": -2, "m": -3, "min": -3, "aeo": -3, "phr": -4, "loc": -5}'
        ::jsonb ->> lower(part[3])
      )::integer
    ) counted (fifths)
$$;

comment on function kernel.signature is 'A key''s signature in words, or null if it is not one of the usual fifteen.';
