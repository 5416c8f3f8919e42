create or replace function kernel.arrived_detail(detail jsonb)
returns jsonb
language plpgsql stable strict
as $$
begin
  if not detail ?| '{turn,prompt,keeps,source_blocks,ask,child,fork,source_id}' and jsonb_typeof(detail) = 'object' then
    return detail;
  end if;
  return (
    select jsonb_object_agg(key, case
      when key = 'turn' then to_jsonb(kernel.arrived_id('turn', value, true))
      when key = 'prompt' then to_jsonb(kernel.arrived_id('block', value, true))
      when key in ('keeps', 'source_blocks') and jsonb_typeof(value) = 'array' then to_jsonb(array_remove(array(
        select kernel.arrived_id('block', block, true) from jsonb_array_elements(value) block
      ), null))
      when key = 'ask' then coalesce(to_jsonb(kernel.arrived_uid('ask', value #>> '{}', true)), value)
      when key in ('child', 'fork', 'source_id') then
        coalesce(to_jsonb(kernel.arrived_uid('context', value #>> '{}', true)), value)
      else value
    end)
    from jsonb_each(detail)
  );
end $$;

comment on function kernel.arrived_detail is 'A revision''s or an event''s detail, referring to things by their ids here.';
