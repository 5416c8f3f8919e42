create or replace function kernel.describe_cue(c kernel.cue)
returns kj.cue
language sql immutable
as $$
  select c.id, c.channel, nullif(c.channel, '-'), c.player, c.mime, c.payload, c.content_hash, c.beat,
    extract(epoch from c.at)::double precision, extract(epoch from c.emitted_at)::double precision
$$;

comment on function kernel.describe_cue is 'The public row of a cue.';
