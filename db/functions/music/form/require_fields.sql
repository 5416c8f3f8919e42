create or replace function kernel.require_fields(noun text, given jsonb, types jsonb)
returns void
language sql
as $$
  select kernel.require_chart(jsonb_typeof(given) = 'object', noun || ' must be an object');
  select kernel.require_chart(types ? key, format('%s has no field %s', noun, to_json(key))), kernel.require_chart(
    jsonb_typeof(value) in (types ->> key, 'null'), format('the %s of %s must be a JSON %s', key, noun, types ->> key)
  )
  from jsonb_each(given);
$$;

comment on function kernel.require_fields is 'Refuse a part of a chart unless each field is known, and of its JSON type.';
