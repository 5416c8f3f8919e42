create or replace function kernel.require_controls(controls jsonb)
returns double precision
language plpgsql immutable
as $$
begin
  -- Controllers 120 to 127 act on a whole channel, so they would silence other tracks that share it.
  if (case when jsonb_typeof(controls) = 'array' then jsonb_array_length(controls) > 200000
    or jsonb_array_length(controls) <> (
      select count(*) from jsonb_path_query(controls, 'strict $[*] ? (
        @.onset >= 0 && @.onset <= 1000000 && (
          @.controller >= 0 && @.controller <= 119 && @.value >= 0 && @.value <= 127
          || @.controller == 128 && @.value >= -8192 && @.value <= 8191
        )
      )') control
      where control - '{controller,onset,value,channel}'::text[] = '{}'
        and control ->> 'controller' ~ '^[0-9]+$' and control ->> 'value' ~ '^-?[0-9]+$'
        and coalesce((control -> 'channel')::text, '0') ~ '^([0-9]|1[0-5])$'
    ) else true end) then
    raise 'these are not controls' using errcode = 'KJN16', hint =
      'give an array of up to 200000 like {"controller": 64, "onset": 0, "value": 127}, with an optional channel '
      '(0 to 15). Controllers 0 to 119 take 0 to 127, and 128 is pitch bend, which takes -8192 to 8191';
  end if;
  return (select coalesce(max(onset), 0) from jsonb_to_recordset(controls) as (onset float8));
end $$;

comment on function kernel.require_controls is
  'Refuse all but an array of moves of controllers and pitch bend. Returns where the last is.';
