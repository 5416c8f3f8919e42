create or replace function kernel.hurry(role text, cast_options jsonb, context_is_hurried boolean default false)
returns table (max_tokens integer, options jsonb)
language plpgsql stable security definer set search_path = '' rows 1
as $$
begin
  return query select 2048, '{"is_hurried": true}'::jsonb from kernel.context_type t
  where t.name = role and (t.is_hurried or context_is_hurried) and cast_options -> 'effort' is null
    and not coalesce(cast_options -> 'extra', '{}') ?| '{thinking,reasoning,reasoning_effort,output_config}';
end $$;

comment on function kernel.hurry is
  'A short reply and the least thinking, for a type or a context whose replies are wanted at once. No row if its cast '
  'says how much to think, since thinking needs room.';

grant execute on function kernel.hurry to public;
