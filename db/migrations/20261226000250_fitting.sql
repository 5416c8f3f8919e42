-- migrate:up

-- What a model is sent of a stored object: a file's text, a picture of a size that providers take, or why neither.
-- It is made once, so that every worker sends the same bytes.
create table kernel.model_copy (
  hash text collate "C" constraint an_object_is_copied_once primary key references kernel.object (hash)
    on delete cascade,
  text text not null,
  image_type text,
  pixels integer,
  -- Null where the object itself will do.
  image bytea,
  -- The object could not be read, so putting it again has the copy made again.
  has_failed boolean not null,
  constraint an_image_has_a_size check ((image_type is null) = (pixels is null))
);

-- The name of the file that was last put with these bytes.
alter table kernel.object add column name text;

alter table kernel.entry
  -- Only about so many bytes of its text are sent, from the start and the end. Null sends all.
  add column kept_bytes integer,
  -- What is sent of its stored object. Entries from before model copies have null, and send a small image as it is.
  add column attachment text constraint attachment_is_known check (attachment in ('copy', 'left_out'));

-- How much a request holds.
create type kernel.weight as (text_bytes bigint, images bigint, image_bytes bigint, image_tokens bigint);

-- A conversation with no weight cannot be extended, so its context's next call starts another.
alter table kernel.conversation add column weight kernel.weight;

alter table kernel.model_call
  -- Our guess at its input. Beside the provider's count, it tells how well the next guess can be trusted.
  add column guessed_tokens integer,
  -- That guess, corrected by the count before.
  add column estimated_tokens integer,
  -- The provider's count of a request that it refused for its size.
  add column refused_tokens integer;

-- A refusal is a fourth source of facts about a model.
alter table kernel.model_fact
  drop constraint source_is_known,
  add constraint source_is_known check (source in ('operator', 'catalogue', 'server', 'refusal')),
  add column most_bytes bigint,
  add column most_images integer;

-- How much one request may hold, and what the provider's latest count says of this context's text.
create type kernel.capacity as (
  input_tokens integer, reply_tokens integer, bytes bigint, images integer, sees_images boolean,
  -- Counted tokens for each guessed one.
  density double precision,
  counted_conversation bigint, counted_tokens integer, counted_guess integer
);

-- migrate:down
drop type kernel.capacity cascade;
delete from kernel.model_fact where source = 'refusal';
alter table kernel.model_fact
  drop column most_images cascade, drop column most_bytes cascade, drop constraint source_is_known,
  add constraint source_is_known check (source in ('operator', 'catalogue', 'server'));
alter table kernel.model_call
  drop column refused_tokens cascade, drop column estimated_tokens cascade, drop column guessed_tokens cascade;
alter table kernel.conversation drop column weight cascade;
drop type kernel.weight cascade;
alter table kernel.entry drop column attachment cascade, drop column kept_bytes cascade;
alter table kernel.object drop column name cascade;
drop table kernel.model_copy cascade;
