create or replace function kernel.require_chart(is_right boolean, problem text)
returns void
language plpgsql immutable
as $$
begin
  if is_right is not true then
    raise 'that is not a chart: %', problem using errcode = 'KJM32', hint =
      'write it like {"sections": [{"name": "verse", "bars": 8, "chords": ["C", "F G"]}], '
      '"order": [{"section": "verse", "times": 2}]}';
  end if;
end $$;

comment on function kernel.require_chart is 'Refuse a chart unless this holds of it.';
