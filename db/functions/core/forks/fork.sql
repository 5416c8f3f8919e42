create or replace function kj.fork(
  context text, label text, at_version bigint default null, include text[] default null, exclude text[] default null,
  prompt text default null, model text default null, preset text default null, cwd text default null
)
returns uuid
language plpgsql security definer set search_path = ''
as $$
declare
  source bigint := kernel.find_context(context);
  saved jsonb;
  child kernel.context;
begin
  if preset is not null then
    saved := (kj.preset('fork', preset)).arguments;
    if saved - '{at,include,exclude,prompt,model,name}'::text[] <> '{}' then
      raise 'the preset % holds arguments that kj.fork does not take', to_json(preset)
        using errcode = 'KJ704', hint = 'use it through `kj fork --preset`, or call kj.compact';
    end if;
    at_version := coalesce(at_version, (saved ->> 'at')::bigint);
    include := array(select jsonb_array_elements_text(saved -> 'include')) || include;
    exclude := array(select jsonb_array_elements_text(saved -> 'exclude')) || exclude;
    prompt := coalesce(prompt, saved ->> 'prompt');
    model := coalesce(model, saved ->> 'model');
  end if;
  at_version := kernel.require_version(source, at_version);
  include := coalesce(include, '{}');
  exclude := coalesce(exclude, '{}');

  child := kernel.branch(
    source, at_version, label,
    case when cardinality(include || exclude) > 0 then kernel.select_blocks(source, at_version, include, exclude) end,
    model, cwd
  );
  if cardinality(include) > 0 then
    -- A block that was asked for by id is meant to be seen, even if the parent had excluded it.
    perform kj.include_block(child.uid::text, word::bigint)
    from unnest(include) list, regexp_split_to_table(list, ',') word where word ~ '^ *[0-9]+ *$';
  end if;
  if source = (kernel.acting_context()).id then
    perform kernel.introduce_fork(child, at_version) where exists (select from kernel.in_flight_at(source, at_version));
  end if;
  if prompt is not null then
    perform kj.drive(child.uid::text, prompt);
  end if;
  return child.uid;
end $$;

comment on function kj.fork is
  'Branch a context, now or as of a version, and return the child''s id. `include` and `exclude` take ranges such as '
  '10:end-5, block ids and kinds. A prompt starts the child.';
