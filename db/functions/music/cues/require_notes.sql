create or replace function kernel.require_notes(notes jsonb)
returns double precision
language plpgsql immutable
as $$
begin
  if (case when jsonb_typeof(notes) = 'array' then jsonb_array_length(notes) > 100000 or jsonb_array_length(notes) <> (
    select count(*) from jsonb_path_query(notes, 'strict $[*] ? (
      @.pitch >= 0 && @.pitch <= 127 && @.onset >= 0 && @.onset <= 1000000 && @.length > 0 && @.length <= 1000000
    )') note
    where note ->> 'pitch' ~ '^[0-9]+$' and note - '{pitch,onset,length,velocity,channel,program}'::text[] = '{}'
      and coalesce((note -> 'velocity')::text, '1') ~ '^([1-9][0-9]?|1[01][0-9]|12[0-7])$'
      and coalesce((note -> 'channel')::text, '0') ~ '^([0-9]|1[0-5])$'
      and coalesce((note -> 'program')::text, '0') ~ '^([0-9][0-9]?|1[01][0-9]|12[0-7]|null)$'
  ) else true end) then
    raise 'these are not notes' using errcode = 'KJM11', hint =
      'give an array of up to 100000 like {"pitch": 60, "onset": 0, "length": 1}, with an optional velocity '
      '(1 to 127), channel (0 to 15) and program (0 to 127)';
  end if;
  return (select coalesce(max(onset + length), 0) from jsonb_to_recordset(notes) as (onset float8, length float8));
end $$;

comment on function kernel.require_notes is 'Refuse all but an array of playable notes. Returns where the last ends.';
